"""The pull request's check: what a change did to the tests, the gates and the trail."""
