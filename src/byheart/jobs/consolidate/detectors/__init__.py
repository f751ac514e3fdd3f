"""One module for each detector. Each has `find(inventory)`, which yields detections."""
