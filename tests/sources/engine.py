"""Writes Harness contracts and their ledger as that engine does. No command is really run."""

import json
import os
import time
from datetime import datetime, timedelta, timezone
from hashlib import sha256

TERMS = {
    "intent": "Add the yen rate",
    "acceptance": ["The table lists JPY"],
    "forbidden": ["Do not edit the tests"],
    "verify_commands": ["grep -q JPY ../rates.csv"],
}
RED, YELLOW = "🔴 环境密钥", "🟡 测试资产"


class Engine:
    """Each command takes ten seconds on a clock of its own, which also sets the files' times."""

    def __init__(self, root, home):
        self.root, self.ledger_path = root, home / ".xuanzang/harness.md"
        self.ledger = {"contracts": [], "violations": [], "stats": {}}
        self.paths, self.at = {}, time.time() - 200

    def _now(self):
        return datetime.fromtimestamp(self.at, timezone(timedelta(hours=8))).isoformat()

    def create(self, name="yen", folder="temp", **terms):
        contract = {
            "id": f"contract_{name}_{int(self.at)}",
            "name": name,
            **TERMS,
            **terms,
            "agent_proposed_status": "pending",
            "verifier_status": "pending",
            "risk_flags": [],
            "created_at": self._now(),
            "modified_at": None,
            "verify_results": [],
            "gate_result": None,
        }
        path = self.paths[name] = self.root / folder / f"{name}-contract.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        self._write(name, contract)
        entry = {"id": contract["id"], "name": name, "path": str(path), "status": "active"}
        self.ledger["contracts"].append(
            {**entry, "hash": self._hash(name), "created_at": self._now()}
        )
        self.save_ledger()
        return path

    def load(self, name="yen"):
        return json.loads(self.paths[name].read_text("utf-8"))

    def edit(self, name="yen", /, **changes):
        """By hand, so the ledger does not hear of it."""
        self._write(name, self.load(name) | changes)

    def scan(self, name="yen", flags=(), files=()):
        if RED in flags:
            found = {"contract_id": self.load(name)["id"], "type": "risk_zone_blocker"}
            self.ledger["violations"].append({**found, "files": files, "detected_at": self._now()})
        self._command(name, risk_flags=list(flags))

    def verify(self, name="yen", passed=True, stderr=""):
        outcome = {"exit_code": int(not passed), "passed": passed, "stdout": "", "stderr": stderr}
        results = [{"command": line, **outcome} for line in self.load(name)["verify_commands"]]
        status = "pass" if passed else "fail"
        self._command(name, verify_results=results, verifier_status=status, modified_at=self._now())

    def gate(self, name="yen"):
        contract = self.load(name)
        checks = {
            "合约完整性": self._entry(name)["hash"] == self._hash(name),
            "验收命令全绿": contract["verifier_status"] == "pass",
            "无禁区触碰": RED not in contract["risk_flags"],
            "禁止项已声明": bool(contract["forbidden"]),
        }
        self._command(
            name,
            gate_result="PASS" if all(checks.values()) else "FAIL",
            gate_checks=[{"check": k, "passed": v, "detail": ""} for k, v in checks.items()],
        )

    def save_ledger(self):
        self.ledger_path.parent.mkdir(exist_ok=True)
        block = json.dumps(self.ledger, ensure_ascii=False, indent=2)
        self.ledger_path.write_text(f"# 状态\n\n- 总合约数: 0\n\n```json\n{block}\n```\n", "utf-8")
        os.utime(self.ledger_path, (self.at, self.at))

    def _command(self, name, **changes):
        self.edit(name, **changes)
        self._entry(name)["hash"] = self._hash(name)
        self.save_ledger()

    def _entry(self, name):
        return next(e for e in self.ledger["contracts"] if e["path"] == str(self.paths[name]))

    def _hash(self, name):
        return sha256(self.paths[name].read_bytes()).hexdigest()

    def _write(self, name, contract):
        self.paths[name].write_text(json.dumps(contract, ensure_ascii=False, indent=2), "utf-8")
        os.utime(self.paths[name], (self.at, self.at))
        self.at += 10
