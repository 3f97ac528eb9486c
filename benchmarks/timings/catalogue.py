"""All subjects, by the table that they stand in."""

from .commands import COMMANDS
from .estimators import APPLYING, FITTING, TRAINING
from .functions import FUNCTIONS
from .peers import PEERS

SECTIONS = {
    "Applying a model": APPLYING,
    "Commands": COMMANDS,
    "Fitting": FITTING,
    "Training networks": TRAINING,
    "Functions": FUNCTIONS,
}
GROUPS = {title.split()[0].lower(): subjects for title, subjects in SECTIONS.items()}
OURS = [subject for subjects in SECTIONS.values() for subject in subjects]
BY_NAME = {subject.name: subject for subject in OURS + PEERS}


def with_peers(subjects):
    """Return the subjects, each followed by those of its peers that are not listed yet."""
    names = (name for subject in subjects for name in (subject.name, *subject.peers))
    return [BY_NAME[name] for name in dict.fromkeys(names)]
