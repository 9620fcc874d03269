"""FCFNet (She, You, Wang and Zeng, 2023)."""
