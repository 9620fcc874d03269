"""The review app and its JSON API. Both only call the library."""
