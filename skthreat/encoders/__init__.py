"""Posts as vectors."""

from ._bert_embedder import BertEmbedder
from ._idcnn import IDCNNEncoder

__all__ = ["BertEmbedder", "IDCNNEncoder"]
