from django.core.validators import FileExtensionValidator
from django.db import models


class Tag(models.Model):
    name = models.CharField(max_length=30, unique=True)

    def __str__(self):
        return self.name


class Customer(models.Model):
    name = models.CharField(max_length=40, unique=True)
    email = models.EmailField(blank=True)
    tier = models.CharField(max_length=10, choices=[("g", "Gold"), ("gp", "Gold Plus"), ("s", "Silver")], blank=True)
    active = models.BooleanField(default=True)

    def __str__(self):
        return self.name


class Order(models.Model):
    ref = models.CharField(max_length=12, unique=True)
    customer = models.ForeignKey(Customer, on_delete=models.PROTECT)
    tags = models.ManyToManyField(Tag, blank=True)

    def __str__(self):
        return self.ref


class Invoice(models.Model):
    number = models.CharField(max_length=12, unique=True)
    amount = models.DecimalField(max_digits=8, decimal_places=2)
    due = models.DateField(null=True, blank=True)
    scan = models.FileField(blank=True, upload_to="scans", validators=[FileExtensionValidator(["pdf", "txt"])])

    def __str__(self):
        return self.number
