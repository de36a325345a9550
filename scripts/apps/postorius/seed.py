import os

import django
from django.core.management import call_command
from mailman.core.initialize import initialize

initialize("mailman.cfg")

from mailman.app.lifecycle import create_list
from mailman.config import config
from mailman.interfaces.domain import IDomainManager
from mailman.interfaces.usermanager import IUserManager
from zope.component import getUtility

getUtility(IDomainManager).add("shop.example")
lists = {
    name: create_list(f"{name}@shop.example", ["admin@shop.example"])
    for name in ["news", "news-de", "depot", "depot-night", "staff"]
}
for mailing_list in lists.values():
    mailing_list.send_welcome_message = False
for n in range(1, 61):
    lists["staff"].subscribe(getUtility(IUserManager).create_address(f"clerk{n}@shop.example", f"Zoë O'Brien {n}"))
config.db.commit()

django.setup()
call_command("migrate")

from allauth.account.models import EmailAddress
from django.contrib.auth.models import User

for pk, name in enumerate(["admin", "bob"], 1):
    user = User(pk=pk, username=name, email=f"{name}@shop.example", is_superuser=name == "admin")
    user.set_password(os.environ["PASSWORD"])
    user.save()
    # In bulk, so that no signal calls the API of Mailman, which is not up yet.
    EmailAddress.objects.bulk_create([EmailAddress(user=user, email=user.email, verified=True, primary=True)])
