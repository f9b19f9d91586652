import {
  createPaginatedRowModel,
  createSortedRowModel,
  rowPaginationFeature,
  rowSortingFeature,
  sortFn_basic,
  tableFeatures,
  useTable,
  type ColumnDef,
} from '@tanstack/react-table';
import { ArrowDown, ArrowUp } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatNumber } from '#model';

export interface Column<Item> {
  title: string;
  cell(item: Item): ReactNode;
  /** With it, the heading sorts. */
  sortBy?(item: Item): string | number;
  /** `number` aligns right, `wide` takes the spare width, `value` is for a table's own values, and `actions` for buttons. */
  kind?: 'number' | 'wide' | 'value' | 'actions';
}

interface DataTableProps<Item> {
  /** What the table lists, for a screen reader. */
  label: string;
  columns: Column<Item>[];
  items: Item[];
  pageSize?: number;
  /** On a phone, each row becomes a block of lines. For tables of a few sentences. */
  stacks?: boolean;
  classOf?: (item: Item) => string | undefined;
}

const features = tableFeatures({
  rowSortingFeature,
  rowPaginationFeature,
  sortedRowModel: createSortedRowModel(),
  paginatedRowModel: createPaginatedRowModel(),
});

const SORTS = { asc: 'ascending', desc: 'descending' } as const;

export function DataTable<Item extends object>(props: DataTableProps<Item>): ReactNode {
  const { label, columns, items, pageSize = 25, stacks, classOf } = props;
  const table = useTable({
    features,
    data: items,
    columns: columns.map((column, index): ColumnDef<typeof features, Item> => ({
      id: String(index),
      accessorFn: (item) => column.sortBy?.(item),
      enableSorting: column.sortBy !== undefined,
      sortFn: sortFn_basic,
    })),
    initialState: { pagination: { pageIndex: 0, pageSize } },
    // A list that is read again, or grows, stays on its page.
    autoResetPageIndex: false,
  });
  const { rows } = table.getRowModel();
  const first = table.state.pagination.pageIndex * pageSize;
  return (
    <>
      <div className="scrolls" tabIndex={0} role="group" aria-label={label}>
        <table className={stacks ? 'stacks' : undefined}>
          <thead>
            <tr>
              {table.getAllColumns().map((column, index) => {
                const { title, kind } = columns[index]!;
                const sorted = column.getIsSorted();
                return (
                  <th key={index} scope="col" className={kind} aria-sort={sorted ? SORTS[sorted] : undefined}>
                    {column.getCanSort() ? (
                      <button className="plain" onClick={() => [column.toggleSorting(), table.firstPage()]}>
                        {title}
                        {sorted && (sorted === 'asc' ? <ArrowUp /> : <ArrowDown />)}
                      </button>
                    ) : (
                      <span>{title}</span>
                    )}
                  </th>
                );
              })}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ id, original }) => (
              <tr key={id} className={classOf?.(original)}>
                {columns.map((column, index) => (
                  <td key={index} className={column.kind}>
                    {column.cell(original)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {(items.length > pageSize || first > 0) && (
        <Pager
          text={`${formatNumber(first + 1)}–${formatNumber(first + rows.length)} of ${formatNumber(items.length)}`}
          back={table.getCanPreviousPage() ? () => table.previousPage() : undefined}
          forward={table.getCanNextPage() ? () => table.nextPage() : undefined}
        />
      )}
    </>
  );
}

export function Pager({ text, back, forward }: { text: string; back?: () => void; forward?: () => void }): ReactNode {
  return (
    <div className="pager row">
      <span role="status">{text}</span>
      <button aria-disabled={!back} onClick={back}>
        Previous
      </button>
      <button aria-disabled={!forward} onClick={forward}>
        Next
      </button>
    </div>
  );
}
