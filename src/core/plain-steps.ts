/** What a task may say where there is no model. An error and the agent card both tell it. */
export const PLAIN_STEPS = `With no model set, a task must be plain steps: open URL, go back, click NAME, hover NAME, \
fill NAME with TEXT, type TEXT, select TEXT in NAME, check NAME, uncheck NAME, press KEY, upload FILE to NAME, \
download NAME, accept the dialog, dismiss the dialog, wait for TEXT, expect TEXT, expect no TEXT, \
report the title (or text, links, url, \
first paragraph), take a screenshot, save as pdf, save the (whole) table as FILE. Join them with "and", "then", \
commas or line ends, and put quotes around a name or text that holds one of those.`;
