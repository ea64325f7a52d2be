import { globSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const CONFIGURATION_FILES = [
  "deploy/paidonce.yaml",
  "examples/php-shop/paidonce.yaml",
  "examples/usdt-topup/paidonce.config.js",
  "examples/usdt-topup/gateway.js",
];

/** Copies the release's configuration files, and each code block of its docs as `{page}-{number}.{language}`. */
export function copyDocumentedCode(releaseDirectory: string, outputDirectory: string) {
  const readReleaseFile = (path: string) => readFileSync(join(releaseDirectory, path), "utf8");
  function writeOutputFile(path: string, content: string) {
    mkdirSync(dirname(join(outputDirectory, path)), { recursive: true });
    writeFileSync(join(outputDirectory, path), content);
  }
  for (const page of globSync(["README.md", "docs/**/*.md"], { cwd: releaseDirectory })) {
    const pageName = page
      .replace(/^docs\/|\.md$/g, "")
      .replaceAll("/", "-")
      .toLowerCase();
    const blocks = [...readReleaseFile(page).matchAll(/```(ts|js|yaml)\n(.*?)```/gs)];
    for (const [index, [, language, code]] of blocks.entries())
      writeOutputFile(`${pageName}-${index + 1}.${language}`, code);
  }
  for (const path of CONFIGURATION_FILES) writeOutputFile(path, readReleaseFile(path));
}
