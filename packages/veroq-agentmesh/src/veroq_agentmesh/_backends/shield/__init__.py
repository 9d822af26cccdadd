"""The hosted and the self-hosted Shield service."""
