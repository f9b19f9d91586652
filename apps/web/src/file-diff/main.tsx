import { Frame, mount } from '../parts/frame.js';
import { MainLinks } from '../parts/main-links.js';
import './file-diff.css';
import { FileDiffPage } from './file-diff-page.js';

const links = location.protocol.startsWith('http') && <MainLinks current="file-diff" />;

// A file that misses its drop zone would open in place of the page.
for (const type of ['dragover', 'drop']) addEventListener(type, (event) => event.preventDefault());

mount(
  <Frame links={links}>
    <FileDiffPage />
  </Frame>,
);
