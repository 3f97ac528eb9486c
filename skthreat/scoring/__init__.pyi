from ._files import Tally as Tally
from ._files import score_files as score_files
from ._models import describe_model as describe_model
from ._models import is_published as is_published
from ._models import load_model as load_model
from ._scorer import PostScorer as PostScorer
