Setting.notified_events = []
admin = User.find_by_login("admin")
admin.update!(password: ENV["PASSWORD"], must_change_passwd: false)
project = Project.create!(name: "Ops", identifier: "ops", trackers: Tracker.all)
[%w[ann Ann Lee], %w[annlee2 Ann Leeson], %w[max Max Roth], %w[zoe Zoë Müller]].each do |login, first, last|
  user = User.create!(login: login, firstname: first, lastname: last, mail: "#{login}@example.test")
  Member.create!(project: project, user: user, roles: [Role.givable.first])
end
1.upto(60) { |i| Issue.create!(project: project, tracker: Tracker.first, author: admin, subject: "Ticket #{i}") }
