"""The closed list of causes: exactly what was wrong, where a rule can fire for several reasons.

Users see a cause's name in lower case with hyphens, such as `byte-order-mark`, and can give it
wherever a rule's name goes. So a released name must stay. How severe a cause is does not belong
here: each rule says that, in `dsclean.rules`.
"""

from enum import Enum


class Cause(Enum):
    """Each has its rule and its meaning. A rule's only cause has the rule's name and meaning.

    A rule that finds its one cause by itself needs no entry here.
    """

    LABEL_MAP_MALFORMED = "label-map-invalid", "The file does not follow its syntax."
    LABEL_LIST_EMPTY = "label-map-invalid", "The file names no label."
    LABEL_NAME_TWICE = "label-map-invalid", "One name is listed twice."
    LABEL_NAME_WRONG = "label-map-invalid", "A repeated name is in the place of another class."
    LABEL_FIELD_TWICE = "label-map-invalid", "One item of a label map has two ids or two names."
    LABEL_BYTE_ORDER_MARK = "label-map-invalid", "A byte order mark is inside a label list."
    LABEL_ID_TWICE = "label-map-invalid", "One id is given to two names."
    LABEL_ID_RESERVED = "label-map-invalid", "A label map gives the background's id, 0, to a class."
    LABEL_ID_GAP = "label-map-invalid", "The ids in data.yaml skip a number."
    CLASS_COUNT_WRONG = "label-map-invalid", "`nc` is not the number of names."
    DARKNET_CLASS_COUNT = "label-map-invalid", "`classes` is not the number of names."
    NAMES_FILE_ABSENT = "label-map-invalid", "A .data file points to no names file."
    CATEGORY_INCOMPLETE = "label-map-invalid", "A COCO category has no id or no name."
    CATEGORIES_DIFFER = "label-map-invalid", "Two splits or lists number the classes differently."
    CATEGORIES_REORDERED = (
        "label-map-invalid",
        "A COCO category has another place in another split.",
    )
    CATEGORIES_FEWER = "label-map-invalid", "A COCO val or test file lacks train's last categories."
    CATEGORY_NAME_TWICE = "label-map-invalid", "A name has two ids, in COCO or in TFRecords."
    KEYPOINT_SHAPE_INVALID = "label-map-invalid", "`kpt_shape` is not two valid numbers."

    FILE_EMPTY = "annotation-unreadable", "The file is empty."
    FILE_BINARY = "annotation-unreadable", "The file holds binary data."
    LFS_POINTER = "annotation-unreadable", "The file was not fetched from Git LFS."
    MERGE_CONFLICT = "annotation-unreadable", "The file has the markers of an unfinished git merge."
    XML_MALFORMED = "annotation-unreadable", "The XML does not parse."
    XML_ENTITY = "annotation-unreadable", "The XML declares or uses entities."
    XML_NAME_INVALID = "annotation-unreadable", "Python's parser refuses a tag's name."
    XML_ROOT_WRONG = "annotation-unreadable", "The root is not `<annotation>`."
    JSON_MALFORMED = "annotation-unreadable", "The JSON does not parse."
    JSON_TRUNCATED = "annotation-unreadable", "The JSON ends early."
    YAML_MALFORMED = "annotation-unreadable", "The YAML does not parse."
    NOT_AN_EXAMPLE = "annotation-unreadable", "A record is not a tf.train.Example."
    NO_ENTRIES = "annotation-unreadable", "The file lists no image or frame."
    NO_TRACKS = "annotation-unreadable", "A gt.txt has no rows, or none in a frame of its sequence."
    VALUE_MISSING = "annotation-unreadable", "A required field is absent."
    VALUE_INVALID = "annotation-unreadable", "A field has the wrong type or shape."
    ROW_MALFORMED = "annotation-unreadable", "A row has too few, too many or wrong values."
    ROWS_MALFORMED = "annotation-unreadable", "Most rows of the file are malformed."
    IDENTITY_MISSING = (
        "annotation-unreadable",
        "Rows in FairMOT's labels_with_ids have five values.",
    )
    ROWS_JOINED = "annotation-unreadable", "Several boxes are on one line."
    HEADING_ROW = "annotation-unreadable", "The first row holds column names."
    SIZES_CONFLICT = "annotation-unreadable", "The rows of one image give different sizes."
    SEQINFO_UNUSABLE = "annotation-unreadable", "A seqinfo.ini gives no `seqLength` to loaders."

    LEGACY_ENCODING = (
        "annotation-encoding",
        "The file is in UTF-16, or in an encoding that is named.",
    )
    GUESSED_ENCODING = "annotation-encoding", "The file is not UTF-8, and names no encoding."
    ENCODING_UNCERTAIN = "annotation-encoding", "The dataset's text does not prove the guess."
    UNKNOWN_ENCODING = "annotation-encoding", "dsclean cannot detect the encoding."
    BYTE_ORDER_MARK = "annotation-encoding", "A text file starts with a byte order mark."
    JSON_BYTE_ORDER_MARK = "annotation-encoding", "A JSON file starts with a byte order mark."
    STRAY_BYTE_ORDER_MARK = "annotation-encoding", "A byte order mark is inside a list."
    XML_IN_UTF16 = "annotation-encoding", "An XML file is valid UTF-16."
    WRONG_DECLARATION = "annotation-encoding", "An XML file in UTF-8 declares another encoding."
    ENCODING_DECLARED = "annotation-encoding", "An XML file names its encoding in its first line."

    BACKSLASH = "annotation-dialect", "A path has backslashes."
    BLANK_LINE = "annotation-dialect", "A line is empty, or holds only spaces."
    EXTRA_SPACES = "annotation-dialect", "Tabs or several spaces separate the values."
    SEMICOLON = "annotation-dialect", "Semicolons separate the values."
    OTHER_SEPARATOR = "annotation-dialect", "Tabs or vertical bars separate a table's values."
    COMMA_IN_NUMBERS = "annotation-dialect", "A table has numbers such as 12,5 or 1 920."
    EXTRA_ROW = "annotation-dialect", "A table has a title, a note or a second header."
    HEADER_ABSENT = "annotation-dialect", "A table has TensorFlow's columns, but no header."
    COLUMN_NAMES = "annotation-dialect", "A table's columns do not have TensorFlow's names."
    ROW_SYNTAX = "annotation-dialect", "Lines are written in a way that some loaders cannot read."
    SEQINFO_SYNTAX = "annotation-dialect", "The same, in a seqinfo.ini."
    TRACKS_NOT_GROUPED = "annotation-dialect", "The rows of a track are not next to each other."
    LAYOUT_NOT_READ = "annotation-dialect", "A file is not where the trainer looks for it."
    DIALECT_NOT_READ = "annotation-dialect", "The trainer reads another dialect of the format."
    FOREIGN_PATH = "annotation-dialect", "Image names do not lead to the images as written."
    TAG_SPELLING = "annotation-dialect", "An XML tag has capitals or a namespace."
    ROOT_SPELLING = "annotation-dialect", "The same, in `<annotation>` alone."
    FIELD_TWICE = "annotation-dialect", "An `<object>` has its name, box or a coordinate twice."
    NESTED_OBJECT = "annotation-dialect", "An `<object>` is inside another element."
    SEVERAL_BOXES = "annotation-dialect", "An `<object>` has more than one box."
    NUMBER_IN_QUOTES = "annotation-dialect", "A size or a box is written as text."
    TEXT_ID = "annotation-dialect", "An annotation id is not a number."
    BARE_POLYGON = "annotation-dialect", "A polygon is not inside a list of polygons."
    LABELS_MISPLACED = "annotation-dialect", "Labels are not where Ultralytics looks."
    LABEL_FILE_CASE = "annotation-dialect", "A label file's name has the wrong letter case."
    LABEL_FILE_MISNAMED = "annotation-dialect", "A label file has the wrong name or folder."
    KEYPOINTS_UNDECLARED = "annotation-dialect", "Rows have keypoints, but no `kpt_shape`."
    UNLABELLED_KEYPOINT = "annotation-dialect", "A hidden keypoint is outside the image."
    BOX_AMONG_POLYGONS = "annotation-dialect", "One file mixes boxes and polygons."
    FEATURE_REFUSED = "annotation-dialect", "A trainer cannot use a TFRecord feature as it is."
    SHARD_COMPRESSED = "annotation-dialect", "A TFRecord shard is compressed."
    BOXES_IN_POLYGON_SET = "annotation-dialect", "A file has only boxes, in a set of polygons."
    ROWS_NOT_BOXES = "annotation-dialect", "Rows hold polygons or keypoints."
    ROW_OUT_OF_RANGE = "annotation-dialect", "A row's centre or size is outside 0 to 1."
    CONFIG_KEY = "annotation-dialect", "A key of data.yaml is absent, misspelled or unusable."
    CONFIG_PATH = "annotation-dialect", "A path in data.yaml does not lead a trainer to the data."
    FRAMES_FROM_ZERO = "annotation-dialect", "Frames and their images count from 0."
    FLAGGED_BOX_INVALID = "annotation-dialect", "A MOT row with flag 0 has an invalid box."
    SIZE_WITH_POINT = "annotation-dialect", "A whole number is written with a point, as in 160.0."
    ROTATED_BOX = "annotation-dialect", "A box is rotated, or has four free corners."
    TEXT_IMAGE_ID = "annotation-dialect", "A COCO image id is text."
    ID_NOT_INTEGER = "annotation-dialect", "A COCO id is 2.0, too large, or a category's text."
    CATEGORY_ID_ZERO = "annotation-dialect", "Boxes have the COCO category id 0."

    LISTED_BUT_ABSENT = "annotation-missing", "A split lists a record that does not exist."
    BACKGROUND_WITHOUT_FILE = "annotation-missing", "A YOLO training image has no label file."
    LEFTOVER_LIST = "annotation-missing", "A list that is not a split names such records."
    SEQUENCE_NOT_ANNOTATED = "annotation-missing", "A sequence has no annotation file."

    LINE_REPEATED = "list-problem", "A list names the same thing more than once."
    NOT_LISTED = "list-problem", "Lists define the splits, and some records are in none."
    LIST_SYNTAX = "list-problem", "A line is written in a way that some loaders cannot follow."
    DARKNET_LIST_SYNTAX = "list-problem", "A list for darknet has CRLF, blank lines or comments."
    LIST_UNUSABLE = "list-problem", "A list is damaged, or none of its names exists."
    SPLIT_LIST_UNUSABLE = "list-problem", "The same, in a list that training needs."

    NO_PERMISSION = "file-unreadable", "This user may not read the file or folder."
    FILE_ABSENT = "file-unreadable", "The file was not there when it was opened."

    ENTRIES_REMOVED = "entries-removed", ""

    LIMIT_EXCEEDED = "limit-exceeded", ""

    PATH_OUTSIDE = "path-outside", ""

    RECORD_DAMAGED = "record-corrupt", "A record fails a checksum or ends early."
    STREAM_DAMAGED = "record-corrupt", "The compression is damaged, but no record is."

    FACE_COUNT_WRONG = "count-mismatch", "A WIDER FACE count is not the number of rows."
    LIST_LENGTHS_DIFFER = "count-mismatch", "A record's lists have different lengths."
    PIXEL_COUNT_WRONG = "count-mismatch", "Raw pixels do not fill the declared size."
    KEYPOINT_COUNT_WRONG = "count-mismatch", "An object has too few or too many keypoints."
    MASK_SIZE_WRONG = "count-mismatch", "An RLE mask does not fit its size or its image."
    FRAME_COUNT_WRONG = "count-mismatch", "Rows, flags, images or `seqLength` disagree."
    UNUSED_FRAMES = "count-mismatch", "Images with no rows come after `seqLength`."

    KEY_NOT_SIX_DIGITS = "key-malformed", "A frame's key does not have six digits."
    KEY_NOT_A_FRAME = "key-malformed", "A key in a track is not a frame number."

    ENTRY_REPEATED = "id-duplicate", "A COCO image or category is listed twice."
    ANNOTATION_ID_TWICE = "id-duplicate", "Two annotations have the same id."
    ANNOTATION_ID_MISSING = "id-duplicate", "An annotation has no id."
    IMAGE_ID_TWICE = "id-duplicate", "Two different images have the same id."
    CATEGORY_ID_TWICE = "id-duplicate", "Two different categories have the same id."
    TRACK_TWICE = "id-duplicate", "A track has two rows in one frame."
    KEY_TWICE = "id-duplicate", "A track or a frame is twice in a SiamBAN index."

    IMAGE_ID_UNKNOWN = "id-dangling", "No image has an annotation's `image_id`."
    CATEGORY_ID_UNKNOWN = "id-dangling", "No category has an annotation's `category_id`."
    CATEGORIES_STALE = "id-dangling", "So many annotations lack a category that the list is wrong."
    CATEGORY_IDS_SHIFTED = "id-dangling", "Each `category_id` is one too high, or one too low."
    ID_IN_QUOTES = "id-dangling", "An id is text in one place and a number in another."
    FRAME_OUTSIDE = "id-dangling", "A row's frame is not in its sequence."
    FRAMES_SHIFTED = "id-dangling", "Rows count frames from 0, and images count from 1."

    ID_ZERO = "id-zero", ""

    FILENAME_MISMATCH = "filename-mismatch", ""
    FILENAME_INEXACT = (
        "filename-mismatch",
        "The name lacks its extension, or has more than the name.",
    )

    FIELD_MISSING = "field-missing", ""
    FIELD_ABSENT = "field-missing", "An optional field that some trainers need is absent."
    FIELD_VALUE_REFUSED = (
        "field-missing",
        "An optional field has a value that some trainers refuse.",
    )

    FIELD_ORDER = "field-order", ""

    PLACEHOLDER_ROW = "placeholder-row", ""

    POLYGON_INVALID = "polygon-invalid", ""

    COORDINATE_NOT_A_NUMBER = "box-not-a-number", "A coordinate is NaN, infinite or text."
    DECIMAL_COMMA = "box-not-a-number", "A coordinate has a decimal comma."
    POINT_NOT_A_NUMBER = "box-not-a-number", "A point or an attribute is not a number."
    NAN_FOR_ABSENT = "box-not-a-number", "A row of NaN stands for an absent target."

    CORNERS_SWAPPED = "box-inverted", "A minimum is above its maximum."
    NEGATIVE_SIZE = "box-inverted", "A width or a height is negative."

    NO_AREA = "box-empty", "The width or the height is 0."
    LONG_LINE = "box-empty", "One side is 0, but the other is too long for a stray click."
    EMPTY_BOX_WITH_MASK = "box-empty", "The box is empty, but its mask shows an object."
    ZEROS_FOR_ABSENT = "box-empty", "A row of zeros stands for an absent target."

    OUTSIDE_IMAGE = "box-outside", "The box is outside the image."
    SLIVER_AT_EDGE = "box-outside", "The box is on the edge, and is thinner than half a pixel."
    KEYPOINT_OUTSIDE = "box-outside", "A labelled keypoint is outside the image."

    CROSSES_EDGE = "box-overhang", "The box crosses the edge of the image."
    OVERHANG_COMMON = (
        "box-overhang",
        "So many boxes go far past the edge that their scale is wrong.",
    )
    BOX_HUGE = "box-overhang", "A tracked box is over ten times as wide or high as its frame."
    BOX_PASTED = "box-overhang", "The same box crosses the edge of several unrelated images."

    TWO_CLASSES = "box-conflict", "One box has two classes."
    NEAR_COPY = "box-conflict", "Two boxes of one class cover nearly the same area."
    SAME_BOX_ELSEWHERE = "box-conflict", "The same box is in images that show different things."
    LABELS_STACKED = "box-conflict", "So many boxes have two classes that it seems to be meant."

    IMAGE_ABSENT = "image-missing", "The image file does not exist."
    IMAGE_NOT_EMBEDDED = "image-missing", "A TFRecord's record has no image bytes."
    FRAMES_ABSENT = "image-missing", "Several frames of a sequence do not exist."
    NO_FRAMES = "image-missing", "No frame of a sequence exists."

    IMAGE_NOT_FETCHED = "image-not-fetched", ""

    DECODER_CRASH = "decoder-crash", ""

    NOT_AN_IMAGE = "image-corrupt", "The file is empty, or is not an image."
    IMAGE_TRUNCATED = "image-corrupt", "The image data ends early."
    IMAGE_DAMAGED = "image-corrupt", "The image data is damaged."

    TYPE_DIFFERS = "image-wrong-type", "The content is not the type that the name says."
    TYPE_NOT_DECODABLE = "image-wrong-type", "The trainer cannot open this type."
    UNUSUAL_IMAGE = "image-wrong-type", "It is animated, has deep pixels, or has large extra data."
    UNDECODABLE_JPEG = "image-wrong-type", "It is a JPEG that no usual loader can decode."

    SPACE_IN_NAME = "name-unsafe", "An image's name has a space."
    HIDDEN_NAME = "name-unsafe", "An image's name starts with a dot."
    IMAGE_NAMED_OTHERWISE = "name-unsafe", "A VOC image does not have the name of its XML file."
    EXTENSION_NOT_READ = "name-unsafe", "The trainer does not look for this extension."

    IMAGE_FILTERED = "loader-filter", "The image is under the trainer's smallest size."
    BOX_FILTERED = "loader-filter", "A box is under the trainer's smallest size."
    ALL_BOXES_FLAGGED = "loader-filter", "Every box is marked as difficult or as a crowd."
    NOTHING_LEFT = "loader-filter", "The trainer leaves out every training record."

    CONFIG_TOO_FEW_CLASSES = "config-mismatch", "Some boxes have a class that the model lacks."
    CONFIG_CLASS_COUNT = "config-mismatch", "The count differs, but each box has a class."
    CONFIG_CLASS_COUNT_REFUSED = "config-mismatch", "The trainer stops, as the count differs."
    CONFIG_CLASS_NAME = "config-mismatch", "A class name is misspelt, or the names are not set."
    CONFIG_CLASS_SUBSET = "config-mismatch", "Only the config, or only the data, has a class."
    CONFIG_FILTERS = "config-mismatch", "darknet's `filters` does not fit `classes`."
    CONFIG_PATH_WRONG = "config-mismatch", "A path that training needs does not lead to the data."
    CONFIG_PATH_DOUBTFUL = "config-mismatch", "Another path does not lead to the data."
    CONFIG_FORMAT = "config-mismatch", "The config reads another format."
    CONFIG_DATASET_UNDEFINED = "config-mismatch", "SiamBAN's `NAMES` has an undefined dataset."
    CONFIG_TASK = "config-mismatch", "The task needs masks, keypoints or corners; no box has any."
    CONFIG_TASK_PARTLY = "config-mismatch", "Some boxes lack what the task needs."
    CONFIG_BOX_CAP = "config-mismatch", "Images have more boxes than the config keeps."
    CONFIG_BATCH = "config-mismatch", "A batch is larger than the training set."
    CONFIG_NO_BATCH = "config-mismatch", "The only batch is not full, and so is dropped."

    EXIF_ORIENTATION = "image-rotated", "Loaders disagree on which way is up."
    EXIF_CONTRADICTS_SIZE = "image-rotated", "The boxes and the size are for different ways up."
    TIFF_TURNED = "image-rotated", "Loaders turn a TIFF, but its annotation is not turned."

    SIZE_MISSING = "size-invalid", "The width or the height is not given."
    SIZE_ZERO = "size-invalid", "The width or the height is 0."
    SIZE_UNUSABLE = "size-invalid", "The width or the height is negative, or not a number."

    SIZE_DIFFERS = "size-mismatch", "The declared size is not the size of the image."
    SIZES_DIFFER_OFTEN = "size-mismatch", "So many sizes are wrong that they have one cause."

    LABEL_NOT_LISTED = "label-unknown", "The label list does not have the label."
    LABEL_REFUSED = "label-unknown", "The label is in `refuse`."
    LABEL_SPACES = "label-unknown", "A listed label has spaces around it."
    LABEL_RENAMED = "label-unknown", "The label is in the `rename` table."
    RENAMED_TO_UNKNOWN = "label-unknown", "The label list does not have the new name."
    CLASS_ID_UNKNOWN = "label-unknown", "A class id is negative, or has no name."
    BACKGROUND_ID = "label-unknown", "A box's class id is under 1, so it counts as background."
    LABEL_DROPPED = "label-unknown", "The label is in `drop-labels`."
    LABEL_LIST_STALE = "label-unknown", "So many boxes disagree with the list that it is wrong."
    CLASS_IDS_FROM_ONE = "label-unknown", "Class ids are one too high, as if counted from 1."
    CLASS_IDS_FROM_ZERO = "label-unknown", "Class ids are one too low, as if counted from 0."
    CLASS_ID_SHIFTED = "label-unknown", "`--shift-class-ids` changes the id."
    CLASS_ID_DIFFERS = "label-unknown", "The label map gives this label another id."

    IMAGES_NOT_FOUND = "dataset-layout", "Nearly all images or sequences are missing."
    CROPS_MISPLACED = "dataset-layout", "SiamBAN crops are above or below their expected folder."
    CROP_FOLDERS_EMPTY = "dataset-layout", "The folders for SiamBAN crops exist, but are empty."
    NO_EMBEDDED_IMAGES = "dataset-layout", "A TFRecord shard holds no images."
    RECORD_LAYOUT = "dataset-layout", "TFRecords have the features of another trainer."
    WRONG_KIND_OF_FILE = "dataset-layout", "A file is not what its name or place says."
    SHARD_EMPTY = "dataset-layout", "A TFRecord shard holds no records."
    SPLIT_SHARDS_EMPTY = "dataset-layout", "No TFRecord shard of a split holds a record."
    SHARDS_MISSING = "dataset-layout", "A series of numbered TFRecord shards is not complete."
    SPLIT_ABSENT = "dataset-layout", "A config names a split that is not there."
    TRAINING_SPLIT_ABSENT = "dataset-layout", "A config's train split, or every split, is absent."
    TRAINING_SPLIT_EMPTY = "dataset-layout", "The list, folder or index of train holds no record."
    TRAINING_SPLIT_UNLABELLED = "dataset-layout", "Train has no box, and other splits have boxes."
    TEST_SPLIT_ABSENT = "dataset-layout", "A config names a test split that is not there."

    SAMPLE_RAISED = "loader-crash", "Loading the sample raised an exception."
    SAMPLE_OUT_OF_MEMORY = "loader-crash", "The sample asked for more memory than it could get."
    SAMPLE_HUNG = "loader-crash", "The sample did not load within the time limit."
    WORKER_DIED = "loader-crash", "The process ended, as after a segmentation fault."

    SOURCE_BOX_DIFFERS = "source-differs", "A box is in another place, or the source lacks it."
    SOURCE_BOX_LOST = "source-differs", "A box of the source is not in the record."
    SOURCE_LABEL_DIFFERS = "source-differs", "A box has another label than in the source."
    SOURCE_CLEANED = "source-differs", "`clean` repairs or quarantines the record's source."
    IMAGE_SHARED = "source-differs", "`clean` must remove the image for another dataset."

    SAME_SPLITS = "split-leak", "Two splits hold exactly the same records."
    RECORD_IN_BOTH = "split-leak", "One record is listed in both splits."
    IMAGE_IN_BOTH = "split-leak", "Two records in the two splits have the same image."

    PICTURE_IN_BOTH = "similar-leak", "A training record has the picture of an evaluation record."
    PICTURE_IN_FOLD = "similar-leak", "The same, but the training record also serves in evaluation."
    SEQUENCE_IN_BOTH = "similar-leak", "A training sequence shows the video of an evaluation one."

    __hash__ = object.__hash__  # Enum's own is slow, and readers look up causes for each record

    def __init__(self, rule: str, meaning: str) -> None:
        self.rule, self.meaning = rule, meaning
        self.public_name = self.name.lower().replace("_", "-")


CAUSES = {cause.public_name: cause for cause in Cause}
