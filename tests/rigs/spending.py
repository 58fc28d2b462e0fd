"""Round sums of money, and the alerts that they raise."""


def dollars(amount):
    """The usage that costs so much on the model "house"."""
    return (0, 0, 0, round(amount * 100_000), 0)


def kinds(tray):
    return [alert["kind"] for alert in tray("alerts")["alerts"]]
