from .plugins import hookimpl as hookimpl
from .plugins import list_methods as list_methods
from .plugins import list_stages as list_stages
from .plugins import make_method as make_method
from .plugins import make_stage as make_stage
from .recording import LazyRecording as LazyRecording
from .recording import Recording as Recording
