"""A module for each format, which the samples and the tests are both made with.

write(folder, scenes)  saves any scenes in the format, faulty boxes included
make(folder)           the sample: good scenes, and faults that users really have
PLANTED                the sample's (rule, record) pairs, for every error and warning
SURVIVES               bytes that dsclean knows nothing about, in a file that `clean` edits
"""
