const THEME_KEY = "errand-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function systemTheme(): string {
  return systemIsDark.matches ? "dark" : "light";
}

function applyTheme(): void {
  document.documentElement.dataset.theme = localStorage.getItem(THEME_KEY) ?? systemTheme();
}

export function followTheme(): void {
  applyTheme();
  systemIsDark.addEventListener("change", applyTheme);
}

/** A choice is kept only while it differs from the system's, so switching back follows the system again. */
export function toggleTheme(): void {
  const next = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  if (next === systemTheme()) localStorage.removeItem(THEME_KEY);
  else localStorage.setItem(THEME_KEY, next);
  applyTheme();
}
