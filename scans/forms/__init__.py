"""Forms turn a request into typed values. The rules are the workflow's."""
