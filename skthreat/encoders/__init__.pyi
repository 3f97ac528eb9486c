from ._bert_embedder import BertEmbedder as BertEmbedder
from ._idcnn import IDCNNEncoder as IDCNNEncoder

# isort: split
# For the other subpackages, and not in the manual.
from ._adapter import ADAPTED_MODEL as ADAPTED_MODEL
from ._adapter import Arrays as Arrays
from ._adapter import fingerprint_of as fingerprint_of
from ._bert_embedder import ENCODER_CONSTRAINTS as ENCODER_CONSTRAINTS
from ._checkpoint import Checkpoint as Checkpoint
from ._checkpoint import read_adapted as read_adapted
from ._checkpoint import read_checkpoint as read_checkpoint
from ._checkpoint import read_classifier as read_classifier
from ._choice import choose_encoder as choose_encoder
from ._encoder import DEFAULT_MODEL as DEFAULT_MODEL
from ._encoder import Encoder as Encoder
from ._encoder import add_marks as add_marks
from ._encoder import chunks_with_progress as chunks_with_progress
from ._encoder import tokenize as tokenize
from ._head import head_logits as head_logits
from ._hub import locate as locate
from ._network import token_states as token_states
from ._runtime import resolve_precision as resolve_precision
from ._word_vectors import WORD_WIDTH as WORD_WIDTH
from ._word_vectors import WordVectors as WordVectors
from ._word_vectors import renumber as renumber
