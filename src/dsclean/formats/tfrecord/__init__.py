"""TFRecord shards of tf.train.Examples."""
