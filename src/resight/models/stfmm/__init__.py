"""STFMM (Liu, Sun, Xu, Xu and Yu, 2018)."""
