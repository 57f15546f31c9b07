"""The reply to `harness test --proof`."""

from typing import Any

from change_check.report import NO_PROOF, ChangeReport
from mcp_server.tool import ToolError

_MAX_LISTED = 20


def proof_reply(report: ChangeReport, facts: dict[str, Any]) -> dict[str, Any]:
    """Raises `ToolError` on a finding, as the command exits with 1."""
    proof = report.proof
    unnoticed = [fault.place_and_fault for fault in (proof.other_unnoticed if proof else ())]
    findings = [
        {"code": each.code, "message": each.message, "fix": each.fix}
        | ({"detail": each.detail} if each.detail else {})
        for each in report.findings
    ]
    optional = {
        "requirements": [each.line for work in report.features for each in work.requirements],
        "findings": findings[:_MAX_LISTED],
        "moreFindings": len(findings[_MAX_LISTED:]),
        "unnoticed": unnoticed[:_MAX_LISTED],
        "moreUnnoticed": len(unnoticed[_MAX_LISTED:]),
    }
    reply = facts | {"proof": proof.summary if proof else NO_PROOF}
    reply |= {key: value for key, value in optional.items() if value}
    if findings:
        message = "The tests pass, but the pull request's check will ask a person about these."
        raise ToolError(message, reply | {"exitCode": 1})
    return reply | {"exitCode": 0}
