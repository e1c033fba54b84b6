"""MOTChallenge: a folder for each sequence, with a row for each box in gt/gt.txt."""
