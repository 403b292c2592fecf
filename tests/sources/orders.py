"""Small task orders for tests."""


def order_text(prefix="SHOP", number="007", minutes=25):
    return f"""# {prefix}_TASK_ORDER_v1 | Reprice the catalogue

Task ID: `{prefix}-{number}`

## Milestones (M1/M2/M3)
- **M1 (dispatched)**: every packet is out.
  - Done when: `org/{prefix}_DISPATCH_LOG.md` lists the owners.
- **M2 (work done)**: prices are changed, using `org/PRICES.csv`.
  - Done when: `org/{prefix}_EXECUTION_LOG.md` + `org/{prefix}_BUDGET_LOG.md`.
- **M3 (checked)**: the work is reviewed.
  - Done when: `org/{prefix}_SIGNOFF.md` + the final report.

## Stop-losses
1. The task runs for more than {minutes} minutes.
2. More than 12,000 tokens, or more than one retry.

## Estimates
- Tokens: 6k–15k
- Time: 10–30 minutes
"""


def write(root, name, text="written"):
    path = root / "org" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path
