# isort: split
# For the other subpackages, and not in the manual.
from ._calibration import Blend as Blend
from ._calibration import best_tilt as best_tilt
from ._calibration import expected_f1 as expected_f1
from ._calibration import log_odds as log_odds
from ._calibration import logs_of as logs_of
from ._fitting import fit_steps as fit_steps
from ._fitting import fit_with as fit_with
from ._holdout import MIN_ROWS_OF_A_CLASS as MIN_ROWS_OF_A_CLASS
from ._holdout import draw_groups as draw_groups
from ._holdout import encode_held_labels as encode_held_labels
from ._holdout import hold_out as hold_out
from ._operating_point import TARGETS as TARGETS
from ._operating_point import HeldOutScores as HeldOutScores
from ._operating_point import at_prevalence as at_prevalence
from ._operating_point import check_share as check_share
from ._operating_point import score_odds as score_odds
from ._operating_point import targets_of as targets_of
from ._threat import as_labels as as_labels
from ._threat import chosen_keys as chosen_keys
from ._threat import is_undecided as is_undecided
from ._threat import label_key as label_key
from ._threat import names_a_threat as names_a_threat
from ._threat import threat_mask as threat_mask

# isort: split
# For the other subpackages, and not in the manual.
from ._threat import threat_labels as threat_labels
