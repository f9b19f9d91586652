const INTRODUCTION = `# Commands

<!-- Generated from apps/cli by \`npm run schemas\`. -->

\`driftline help COMMAND\` prints the same. Every command takes these options:
`;

/** The manual's page of every command and flag. */
export function commandsPage(program) {
  const sections = program.commands.map((command) =>
    [
      `## \`${command.name()}\``,
      `\`driftline ${command.name()} ${command.usage().replace(/\[options\] ?/, '')}\``.replace(/ `$/, '`') +
        `: ${command.description()}.`,
      tableOf(command),
    ].join('\n\n'),
  );
  return `${[INTRODUCTION.trim(), tableOf(program), ...sections].map((part) => part.trim()).join('\n\n')}\n`;
}

function tableOf(command) {
  const help = command.createHelp();
  const rows = [
    ...command.registeredArguments.map((argument) => [argument.name(), help.argumentDescription(argument)]),
    ...command.options.map((option) => [option.flags, help.optionDescription(option)]),
  ].map(([name, meaning]) => `| \`${name}\` | ${meaning} |`);
  return rows.length === 0 ? '' : ['| Option | Meaning |', '| --- | --- |', ...rows].join('\n');
}
