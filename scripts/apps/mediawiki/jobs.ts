import { exportJob } from "../lib/export.ts";
import { type App, DIR, type Input, PASSWORD, sqlite, tenRows } from "../lib/job.ts";

const db = sqlite("data/wiki.sqlite");

const LOG_IN = `open /index.php?title=Special:UserLogin, fill Username with {{user}}, fill Password with {{password}}
  click button "Log in"`;
const FILL_PAGE = "open /index.php?title={{page}}&action=edit, fill Wikitext source editor with {{text}}";
const ADD_PAGE = `${FILL_PAGE}, click Save page`;
const SPAM = "blocked by the spam filter";

/** Runs one of MediaWiki's maintenance scripts. */
const maintain = (script: string, args: string[], input = "") =>
  Bun.$`echo ${input} | php /usr/share/mediawiki/maintenance/${script}.php ${args}`
    .env({ ...process.env, MW_CONFIG_FILE: `${DIR}/LocalSettings.php` })
    .quiet();

const key = (page: string) => page.replaceAll(" ", "_");
const exists = (page: string) => db.count("page where cast(page_title as text) = ?", key(page)) > 0;
const hasText = ({ page, text }: Input) =>
  db.count(
    `page join slots on slot_revision_id = page_latest join content on content_id = slot_content_id
    join text on cast(content_address as text) = 'tt:' || old_id
    where cast(page_title as text) = ? and cast(old_text as text) = ?`,
    key(page),
    text,
  );

export default {
  login: LOG_IN.replace("{{user}}", "Admin").replace("{{password}}", PASSWORD),
  data: () => db.dump("revision", "logging", "ipblocks", "watchlist"),
  jobs: [
    exportJob({
      of: "the short pages",
      steps: "open /index.php?title=Special:ShortPages",
      records: () =>
        db.rows(
          "select replace(cast(page_title as text), '_', ' ') as title from page where page_namespace = 0 and not page_is_redirect",
        ),
      pattern: /^\(hist\) \W*(?<title>.*) \W*\[[\d,]+ bytes\]/,
    }),
    {
      name: "log in",
      login: "none",
      steps: `${LOG_IN}, report the text`,
      answered: ({ output }) => output.includes("Log out"),
      good: [{ user: "Bob", password: PASSWORD }],
      refused: [{ user: "Bob", password: "wrong", says: "Incorrect username or password" }],
    },
    {
      name: "write a page",
      steps: ADD_PAGE,
      stored: hasText,
      good: [
        { page: "Q&A: O'Brien's café", text: `'''Søn''' & "Ltd" <b>, 株式会社 🚚` },
        { page: "Error codes", text: "Error: the payment failed. Invalid card numbers are not allowed." },
      ],
      refused: [{ page: "Offers", text: "Buy cheap pills", says: SPAM }],
    },
    {
      name: "edit a page that another user changed meanwhile",
      before: FILL_PAGE,
      meanwhile: ({ page }) => maintain("edit", ["--user", "Bob", page], "Bob's text"),
      steps: "click Save changes",
      stored: hasText,
      refused: [{ page: "Depot rules", text: "No smoking.", says: /edit conflict|Someone else has changed/i }],
    },
    {
      name: "move a page",
      steps: `open /index.php?title=Special:MovePage&target={{from}}, fill wpNewTitleMain with {{page}}
        fill Reason with "Tidying, again", click button "Move page"`,
      stored: ({ from, page }) => hasText({ page, text: `About ${from}.` }),
      good: [{ from: "Draft", page: "Plan 2027 – März (final)" }],
      refused: [
        { from: "Old plan", page: "Depot (2)", says: "already exists" },
        { from: "Old plan", page: "Plan [old]", says: /invalid|not valid/ },
      ],
    },
    {
      name: "delete a page",
      before: "open /index.php?title={{page}}&action=delete",
      meanwhile: ({ page, gone }) => gone && maintain("deleteBatch", [], page),
      steps: 'fill "Other/additional reason" with Obsolete, click Delete page',
      stored: ({ page }) => !exists(page),
      good: [{ page: "Scrap" }],
      refused: [{ page: "Notice 7", gone: true, says: /could not be deleted|Cannot delete/ }],
    },
    {
      name: "create an account",
      steps: `open /index.php?title=Special:CreateAccount, fill Username with {{user}}, fill Password with {{password}}
        fill Confirm password with {{again}}, click button "Create account"`,
      stored: ({ user }) => db.count("user where cast(user_name as text) = ?", user),
      good: [{ user: "Zoë O'Neill", password: "c0rrect horse, battery", again: "c0rrect horse, battery" }],
      refused: [
        { user: "Bob", password: PASSWORD, again: PASSWORD, says: "already in use" },
        { user: "Carl", password: PASSWORD, again: "another one", says: "do not match" },
      ],
    },
    {
      name: "block a user",
      steps: `open /index.php?title=Special:Block, fill css=[name=wpTarget] with {{user}}
        fill wpExpiry-other with {{expiry}}, click Block this user`,
      stored: ({ user }) => db.count("ipblocks where cast(ipb_address as text) = ?", user),
      good: [{ user: "Bobby", expiry: "3 days" }],
      refused: [
        { user: "Nobody", expiry: "3 days", says: "There is no user by the name" },
        { user: "Bob", expiry: "for a while", says: "Expiry time invalid" },
      ],
    },
    {
      name: "set a signature",
      steps: `open /index.php?title=Special:Preferences, fill New signature with {{signature}}
        check css=[name=wpfancysig], click Save`,
      stored: ({ signature }) => db.count("user_properties where cast(up_value as text) = ?", signature),
      good: [{ signature: "[[User:Admin|Ädmin]] (Büro)" }],
      refused: [{ signature: "<span>Admin", says: "Invalid raw signature" }],
    },
    {
      name: "watch a page",
      steps: "open /index.php?title={{page}}, click Watch",
      stored: ({ page }) => db.count("watchlist where cast(wl_title as text) = ?", key(page)),
      good: [{ page: "Zoë Müller" }],
    },
    {
      name: "save a protected page without the right",
      login: "none",
      before: `${LOG_IN}, ${FILL_PAGE}`,
      meanwhile: ({ page }) => maintain("protect", [page]),
      steps: "click Save changes",
      stored: hasText,
      refused: [{ user: "Bob", password: PASSWORD, page: "Notice 9", text: "Mine", says: /permission|protected/i }],
    },
    {
      name: "write ten pages in a batch",
      steps: ADD_PAGE,
      stored: hasText,
      rows: tenRows((n) => ({ page: `Row ${n}`, text: `Line ${n}, "quoted"` }), {
        4: { text: "Cheap pills here", says: SPAM },
      }),
    },
    {
      name: "by names: watch a page whose name starts another's",
      steps: "open /index.php?title=Special:AllPages, click {{page}}, click Watch",
      stored: ({ page }) => db.count("watchlist where cast(wl_title as text) like ?", page === "Depot" ? page : "%"),
      good: [{ page: "Depot" }],
      refused: [{ page: "Notice" }],
    },
    {
      name: "by names: move a page to another namespace",
      steps: `open /index.php?title=Special:MovePage&target=Notice_21, select Help in New title, click button "Move page"`,
      stored: () => db.count("page where cast(page_title as text) = 'Notice_21' and page_namespace = 12"),
      good: [{}],
    },
    {
      name: "by names: rename a page",
      steps: `open /index.php?title=Special:MovePage&target=Notice_22, fill New title with Memo
        uncheck Leave a redirect behind, click button "Move page"`,
      stored: () => exists("Memo") && !exists("Notice 22"),
      good: [{}],
    },
    {
      name: "by names: block an address",
      steps: `open /index.php?title=Special:Block, fill "Username, IP address, or IP range" with 192.0.2.7
        select 1 week in Expiration, click Block this user`,
      stored: () => db.count("ipblocks where cast(ipb_address as text) = '192.0.2.7'"),
      good: [{}],
    },
    {
      name: "by names: set preferences",
      steps: `open /index.php?title=Special:Preferences, click Appearance, select 120px in Thumbnail size
        check Show hidden categories, click Save`,
      stored: () =>
        db.count("user_properties where cast(up_property as text) in ('thumbsize', 'showhiddencats')") === 2,
      good: [{}],
    },
    {
      name: "by names: delete a page for a listed reason",
      steps: "open /index.php?title=Notice_23&action=delete, select Vandalism in Reason, click Delete page",
      stored: () => !exists("Notice 23") && db.count("comment where cast(comment_text as text) like 'Vandalism%'") > 0,
      good: [{}],
    },
    {
      name: "save after the session ended",
      login: "own",
      before: FILL_PAGE,
      meanwhile: () => db.rows("update user set user_token = lower(hex(randomblob(16)))"),
      steps: "click Save changes",
      stored: hasText,
      refused: [{ page: "Depot", text: "Too late", says: /signed out|permission|logged/i }],
    },
  ],
} satisfies App;
