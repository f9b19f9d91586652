import type { ChannelName } from '#model';
import { alertmanager } from './alertmanager.js';
import type { Channel } from './channel.js';
import { email } from './email.js';
import { slack } from './slack.js';
import { teams } from './teams.js';
import { webhook } from './webhook.js';

export const CHANNELS: Record<ChannelName, Channel> = { alertmanager, email, slack, teams, webhook };
