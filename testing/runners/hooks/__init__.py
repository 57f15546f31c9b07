"""What runs inside the team's test command. It imports nothing of harness.

`HARNESS_TEST_RUN` names a temporary folder. A hook reads `plan.json` there, and writes what it
saw beside it. It then takes harness's additions out of the environment, so that the tests, and
any runner that they start, see the team's own.
"""
