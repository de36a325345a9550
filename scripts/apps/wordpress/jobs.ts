import { exportJob } from "../lib/export.ts";
import { type App, type Input, PASSWORD, tenRows } from "../lib/job.ts";
import { mariadb } from "../lib/mariadb.ts";

const { sql, count } = mariadb("wp");

const FILL_CATEGORY = "open /wp-admin/edit-tags.php?taxonomy=category, fill Name with {{name}}";
const ADD_CATEGORY = `${FILL_CATEGORY}, click button "Add New Category"`;
const FIND_POST = "open /wp-admin/edit.php?s={{title}}";
const EXISTS = "A term with the name provided already exists";
const FILES = { "price list 2027.txt": "Prices", "second.txt": "More", "bad.xyz": "Nothing" };

const terms = ({ name }: Input) => count("wp_terms where name = ?", name.replaceAll("&", "&amp;"));
const posts = (status: string) => (input: Input) =>
  count("wp_posts where post_title = ? and post_status = ?", input.title, status);
const attachments = () => count("wp_posts where post_type = 'attachment'");

export default {
  login: `open /wp-login.php, fill Username or Email Address with admin, fill Password with ${PASSWORD}, click Log In`,
  data: () =>
    sql(`select * from wp_terms; select * from wp_users; select * from wp_comments;
      select ID, post_title, post_status from wp_posts where post_status != 'auto-draft' and post_type in ('post', 'attachment');
      select option_value from wp_options where option_name = 'blogname'`),
  jobs: [
    {
      name: "add categories with a saved flow",
      steps: ADD_CATEGORY,
      flow: { from: { name: "Flow sample" }, names: { name: "name" } },
      stored: terms,
      rows: tenRows((n) => ({ name: `Replayed ${n} & more` }), { 4: { name: "Uncategorized", says: EXISTS } }),
    },
    exportJob({
      of: "the posts, from their second page",
      steps: "open /wp-admin/edit.php?post_status=publish&paged=2",
      records: () =>
        sql("select post_title from wp_posts where post_type = 'post' and post_status = 'publish'")
          .split("\n")
          .map((Title) => ({ Title })),
    }),
    exportJob({
      of: "the categories, which have one page",
      steps: "open /wp-admin/edit-tags.php?taxonomy=category",
      records: () =>
        sql("select slug from wp_terms join wp_term_taxonomy using (term_id) where taxonomy = 'category'")
          .split("\n")
          .map((Slug) => ({ Slug: decodeURIComponent(Slug) })),
    }),
    {
      name: "log in",
      login: "none",
      steps:
        "open /wp-login.php, fill Username or Email Address with {{user}}, fill Password with {{password}}, click Log In",
      stored: () =>
        Number(sql("select sum(length(meta_value)) from wp_usermeta where meta_key = 'session_tokens'")) || 0,
      good: [{ user: "admin@example.test", password: PASSWORD }],
      refused: [
        { user: "admin", password: "wrong", says: "is incorrect" },
        { user: "nobody", password: PASSWORD, says: "is not registered" },
      ],
    },
    {
      name: "add a category",
      steps: ADD_CATEGORY,
      stored: terms,
      good: [{ name: "Q&A über Öl" }, { name: "Errors and failures" }],
      refused: [{ name: "News", says: EXISTS }, { name: "" }],
    },
    {
      name: "add a tag",
      steps: `open /wp-admin/edit-tags.php?taxonomy=post_tag, fill Name with {{name}}, click button "Add New Tag"`,
      stored: terms,
      good: [{ name: "C++ 入門" }],
      refused: [{ name: "C++ 入門", says: EXISTS }],
    },
    {
      name: "edit a category",
      steps: "open /wp-admin/term.php?taxonomy=category&tag_ID=3, fill Slug with {{slug}}, click Update",
      stored: ({ slug }) => count("wp_terms where term_id = 3 and slug = ?", slug),
      good: [{ slug: "old-news" }],
      refused: [{ slug: "news", says: "Category not updated" }],
    },
    {
      name: "delete a category",
      steps: "open /wp-admin/term.php?taxonomy=category&tag_ID={{id}}, click Delete, accept the dialog",
      stored: ({ id }) => count("wp_terms where term_id = ?", id) === 0,
      good: [{ id: 4 }],
      refused: [{ id: 999, says: /does not exist|HTTP 500/ }],
    },
    {
      name: "upload with the uploader",
      files: FILES,
      steps: "open /wp-admin/media-new.php, upload {{file}} to Select Files",
      stored: attachments,
      good: [{ file: "price list 2027.txt" }],
      refused: [{ file: "bad.xyz", says: /not allowed to upload this file type|cannot be processed/ }],
    },
    {
      name: "upload with the plain form",
      files: FILES,
      steps: `open /wp-admin/media-new.php?browser-uploader, upload {{file}} to css=#async-upload, click button "Upload"`,
      stored: attachments,
      good: [{ file: "second.txt" }],
      refused: [{ file: "bad.xyz", says: "not allowed to upload this file type" }],
    },
    {
      name: "save a quick draft",
      steps: "open /wp-admin/, fill Title with {{title}}, fill Content with {{text}}, click Save Draft",
      stored: posts("draft"),
      good: [{ title: "Draft: 100% done?", text: "First, this. Then that." }],
    },
    {
      name: "save a draft in the block editor",
      steps: "open /wp-admin/post-new.php, fill Add title with {{title}}, click Save draft",
      stored: posts("draft"),
      good: [{ title: "Überblick — part 1" }],
    },
    {
      name: "update a post in the block editor",
      steps: "open /wp-admin/post.php?action=edit&post={{id}}, fill Add title with {{title}}, click Update",
      stored: posts("publish"),
      good: [{ id: 10, title: "Warning: road closed" }],
    },
    {
      name: "update a post that was deleted meanwhile",
      before: "open /wp-admin/post.php?action=edit&post=11, fill Add title with {{title}}",
      meanwhile: () => sql("delete from wp_posts where ID = 11"),
      steps: "click Update",
      stored: posts("publish"),
      refused: [{ title: "Gone", says: /Updating failed|Invalid post ID/ }],
    },
    {
      name: "quick edit a post",
      steps: `${FIND_POST}, hover css=.row-title, click css=.editinline, fill css=.inline-editor [name=post_title] with {{to}}
        click button "Update"`,
      stored: ({ to }) => posts("publish")({ title: to }),
      good: [{ title: "Notice 48", to: "Notice 48 (revised)" }],
    },
    {
      name: "move a post to the trash",
      steps: `${FIND_POST}, check checkbox in {{title}}, select Move to Trash in css=#bulk-action-selector-top, click css=#doaction`,
      stored: posts("trash"),
      good: [{ title: "Notice 49" }],
      refused: [{ title: "Notice 99" }],
    },
    {
      name: "add a user",
      steps: `open /wp-admin/user-new.php, fill css=#user_login with {{user}}, fill css=#email with {{email}}
        uncheck css=#send_user_notification, click button "Add New User"`,
      stored: ({ user, email }) => count("wp_users where user_login = ? and user_email = ?", user, email),
      good: [{ user: "ann.lee", email: "ann+wp@example.test" }],
      refused: [{ user: "second", email: "admin@example.test", says: "This email is already registered" }],
    },
    {
      name: "change a setting",
      steps: `open /wp-admin/options-general.php, fill {{field}} with {{value}}, click Save Changes`,
      stored: ({ value }) => count("wp_options where option_value = ?", value),
      good: [{ field: "Site Title", value: "Büro Nord" }],
      refused: [{ field: "Administration Email Address", value: "boss@example", says: "did not appear to be a valid" }],
    },
    {
      name: "post a comment",
      steps: "open /?p=20, fill css=#comment with {{text}}, click Post Comment",
      stored: ({ text }) => count("wp_comments where comment_content = ?", text),
      good: [{ text: "Sorry, this is not allowed to be dull." }],
      refused: [{ text: "Sorry, this is not allowed to be dull.", says: "Duplicate comment detected" }],
    },
    {
      name: "search",
      steps: "open /wp-admin/edit.php, fill css=#post-search-input with {{text}}, press Enter, report the text",
      answered: ({ output }, { finds }) => output.includes(finds),
      good: [
        { text: "Notice 33", finds: "1 item" },
        { text: "zeppelin", finds: "No posts found" },
      ],
    },
    {
      name: "save to a slow server",
      slow: 3500,
      steps: ADD_CATEGORY,
      stored: terms,
      good: [{ name: "Slow news" }],
      refused: [{ name: "News", says: EXISTS }],
    },
    {
      name: "add ten categories in a batch",
      steps: ADD_CATEGORY,
      stored: terms,
      rows: tenRows((n) => ({ name: `Région ${n}` }), { 2: { name: "News", says: EXISTS } }),
    },
    {
      name: "trash a post whose name starts another's",
      steps: `${FIND_POST}, click link "Trash" in {{title}}`,
      stored: posts("trash"),
      good: [{ title: "Notice 5" }],
      refused: [{ title: "Notice" }],
    },
    {
      name: "by names: publish a post",
      steps: "open /wp-admin/post-new.php, fill Add title with {{title}}, click Publish, click Publish",
      stored: posts("publish"),
      good: [{ title: "Opening hours" }],
    },
    {
      name: "save after the session ended",
      login: "own",
      before: FILL_CATEGORY,
      meanwhile: () => sql("delete from wp_usermeta where meta_key = 'session_tokens'"),
      steps: `click button "Add New Category"`,
      stored: terms,
      refused: [{ name: "Too late" }],
    },
  ],
} satisfies App;
