"""A courier takes changed settings while it runs."""

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.notify.sender import NotificationSender
from oversight.store.config.settings import load_settings
from tests.session import until
from tests.test_notifications import an_inbox


def test_a_new_service_is_told_and_an_old_one_is_not_told_again(office, home):
    office.start()
    office.ask(text="post the prices")
    root = str(office.root)
    with an_inbox(home) as old, an_inbox(home) as new:
        old.up()
        new.up()
        settings = load_settings(root)._replace(notify_urls=(old.url,))
        with NotificationSender(settings, office.workspace().place) as sender:
            sender.update(WorkspaceDesk(root).view())
            until(lambda: old.messages)
            sender.configure(settings._replace(notify_urls=(old.url, new.url)))
            until(lambda: new.has("post the prices"))
            sender.configure(settings._replace(notify_urls=(new.url,), notify_details=False))
            office.ask(text="and the invoices")
            sender.update(WorkspaceDesk(root).view())
            until(lambda: new.messages[1:])
    assert (len(old.messages), new.has("and the invoices")) == (1, False)
