"""Valid records that one trainer turns into a huge allocation."""
