import os

from django.contrib.auth.models import User
from django.core.management import call_command
from shop.models import Customer, Order, Tag

call_command("migrate", run_syncdb=True, verbosity=0)
for name in ["admin", "bob"]:
    User.objects.create_superuser(name, f"{name}@example.test", os.environ["PASSWORD"])
for i in range(1, 56):
    Customer.objects.create(name=f"Client {i}", email=f"c{i}@example.test", tier="s", active=i % 3 > 0)
for name in ["Acme", "Acme Ltd", "Acme (old)", "Bolt - Closed", "Depot (2)", "Forge", "Kiln", "Smithson", "Temp", "Zoë Müller"]:
    Customer.objects.create(name=name)
for name in ["rush", "rush hour", "gift"]:
    Tag.objects.create(name=name)
Order.objects.create(ref="A-1", customer=Customer.objects.get(name="Forge"))
