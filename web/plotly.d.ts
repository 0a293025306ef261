// The part of Plotly's interface that the report uses.
declare const Plotly: {
  newPlot(place: Element, data: object[], layout: object, config: object): Promise<unknown>;
  toImage(place: Element, options: object): Promise<string>;
};
