"""Bundles in OCI registries: pushing, pulling, keeping a copy, and checking cosign's signatures."""
