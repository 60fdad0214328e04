const STORAGE_KEY = "edgeplane.theme";
const { dataset } = document.documentElement;

// Until one is chosen, the style sheet follows the system.
dataset.theme = localStorage.getItem(STORAGE_KEY) ?? "";

export function switchTheme(): void {
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem(STORAGE_KEY, dataset.theme);
}
