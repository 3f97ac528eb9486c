from ._download import DownloadError as DownloadError
from ._fetch import fetch_cyberbullying as fetch_cyberbullying
from ._fetch import fetch_davidson as fetch_davidson
from ._fetch import fetch_dionisio as fetch_dionisio
from ._fetch import fetch_exchange as fetch_exchange
from ._fetch import fetch_germeval as fetch_germeval
from ._fetch import fetch_hacker as fetch_hacker
from ._sample import load_sample as load_sample

# isort: split
# For the other subpackages, and not in the manual.
from . import _catalogue as _catalogue
