@Queues = map { { Name => $_ } } 'Depot', 'Depot (2)', 'Depot - Closed';
@Users = map { { Name => $_, EmailAddress => "$_\@example.test", Privileged => 1, Password => $ENV{PASSWORD} } } qw(bob bobby);
@CustomFields = ({ Name => 'Order number', Type => 'FreeformSingle', Queue => 'Depot', Pattern => '(?#Digits)^\d*$' });
