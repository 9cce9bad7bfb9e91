"""Kubernetes' ValidatingAdmissionPolicies and their bindings, compiled to policies like any other."""
