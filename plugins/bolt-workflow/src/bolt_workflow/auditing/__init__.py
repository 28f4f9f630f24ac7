"""`bolt audit`: what in a dataset would mislead a model or its score."""

from bolt_workflow.auditing.checks import audit
from bolt_workflow.auditing.findings import Audit, Case, Finding

__all__ = ["Audit", "Case", "Finding", "audit"]
