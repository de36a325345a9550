from django.contrib import admin

from .models import Customer, Invoice, Order, Tag

admin.site.register(Tag)
admin.site.register(Invoice, list_display=["number", "amount", "due"])
admin.site.register(Order, list_display=["ref", "customer"], autocomplete_fields=["customer"], filter_horizontal=["tags"])
admin.site.register(
    Customer,
    list_display=["name", "email", "tier", "active"],
    list_editable=["tier"],
    list_filter=["tier"],
    search_fields=["name"],
    ordering=["name"],
    list_per_page=25,
)
