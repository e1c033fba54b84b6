"""Single-object tracking (GOT-10k, LaSOT, OTB and the like): a row for each frame."""
