"""detect → plan units → (read → probe image → record rules) in workers → dataset rules → write."""
