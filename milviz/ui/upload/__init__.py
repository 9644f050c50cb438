"""The Bags page's panels for data that is not a sample: the user's files and the classic sets."""
