from ._detector import make_detector as make_detector
from ._detector_pipeline import DetectorPipeline as DetectorPipeline
from ._id_bert_bitcn import make_id_bert_bitcn as make_id_bert_bitcn
from ._identity_swapper import IdentitySwapper as IdentitySwapper
from ._neighbour_rnn import make_neighbour_rnn as make_neighbour_rnn
from ._smote_enn import SafeSMOTEENN as SafeSMOTEENN

# isort: split
# For the other subpackages, and not in the manual.
from ._training_rows import CopyCounts as CopyCounts
from ._training_rows import count_once as count_once
