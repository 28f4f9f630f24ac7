from .auditing import Audit as Audit
from .auditing import audit as audit
