from ._errors import ModelFileError as ModelFileError
from ._load import load as load
from ._manifest import read_manifest as read_manifest
from ._save import save as save
