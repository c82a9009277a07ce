// Which `skald` to run, and what is wrong with it, if anything.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { messageOf } from "./text";

export interface Binary {
  command: string;
  cwd: string;
}

export interface Fault {
  message: string;
  /** Whether the server can start all the same. */
  usable: boolean;
}

const VERSION_TIMEOUT_MS = 30_000;

export function findBinary(context: vscode.ExtensionContext): Binary {
  const configured = vscode.workspace.getConfiguration("skald").get<string>("server.path");
  const bundled = context.asAbsolutePath(process.platform === "win32" ? "bin/skald.exe" : "bin/skald");
  // A relative path, and on Windows a bare name too, is looked up in the working folder, so that must be a trusted one.
  const folder = vscode.workspace.isTrusted ? vscode.workspace.workspaceFolders?.[0]?.uri.fsPath : undefined;
  return {
    command: configured || (existsSync(bundled) ? bundled : "skald"),
    cwd: folder && existsSync(folder) ? folder : context.extensionPath,
  };
}

export async function faultOf({ command, cwd }: Binary, expectedVersion: string): Promise<Fault | undefined> {
  let printed: string;
  try {
    printed = (await promisify(execFile)(command, ["--version"], { cwd, timeout: VERSION_TIMEOUT_MS })).stdout;
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
    return unusable(
      missing ? `there is no program "${command}"` : `"${command}" doesn't run here (${messageOf(error).trim()})`,
    );
  }
  const version = /^skald (\S+)/.exec(printed)?.[1];
  if (!version) return unusable(`"${command}" is some other program`);
  if (version === expectedVersion) return undefined;
  const message = `"${command}" is version ${version}, but this extension is ${expectedVersion}, so some commands may fail. Update the older one.`;
  return { message, usable: true };
}

function unusable(cause: string): Fault {
  return { message: `The server can't start: ${cause}. Set skald.server.path to the skald binary.`, usable: false };
}
