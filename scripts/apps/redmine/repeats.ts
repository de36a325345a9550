import { type Script, sqlite } from "../lib/job.ts";
import { type Repeats, renamed, runRepeats, withRequiredField } from "../lib/repeats.ts";

const db = sqlite("redmine.db");

const PEOPLE = ["Ann Lee", "Ann Leeson", "Max Roth", "Zoë Müller"];
const FACTS = `select 'issue ' || subject || '|' || coalesce(firstname || ' ' || lastname, '') || '|' || status_id as fact
    from issues left join users u on u.id = assigned_to_id
  union all select 'note ' || journalized_id || '|' || coalesce(notes, '') from journals
  union all select 'version ' || name || '|' || coalesce(effective_date, '') from versions`;

const repeats: Repeats = {
  facts: () => db.rows(FACTS).map(({ fact }) => fact),
  jobs: [
    {
      name: "open an issue (renamed button)",
      task: "Open an issue called {{Subject}} in APP/projects/ops and give it to {{Person}}",
      row: (n) => ({ Subject: `Printer ${n} jams`, Person: PEOPLE[n % PEOPLE.length] }),
      expected: ({ Subject, Person }) => ({ adds: [`issue ${Subject}|${Person}|1`] }),
      change: renamed("Create", "Add issue"),
    },
    {
      name: "comment on an issue (renamed button)",
      task: "Comment {{Text}} on APP/issues/{{Issue}}",
      row: (n) => ({ Issue: 1 + (n % 60), Text: `Checked again on visit ${n}` }),
      expected: ({ Issue, Text }) => ({ adds: [`note ${Issue}|${Text}`] }),
      change: renamed("Submit", "Send"),
    },
    {
      name: "add a version (new required field)",
      task: "In APP/projects/ops/settings/versions, add the version {{Version}}, due {{Date}}",
      row: (n) => ({ Version: `Release ${n}`, Date: `2027-05-${10 + (n % 19)}` }),
      expected: (row) => ({ adds: [`version ${row.Version}|${row.Date}`] }),
      change: withRequiredField('<input type="submit" name="commit" value="Create"'),
    },
  ],
};

export default (script: Script) => runRepeats(repeats, script);
