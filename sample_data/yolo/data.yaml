path: /content/datasets/park  # where it was made
train: images/train
val: images/val
names:
  0: ball
  1: crate
  2: kite
weather: sunny  # not an Ultralytics key
