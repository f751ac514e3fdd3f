"""What has really changed in a checkout, whichever program changed it."""
